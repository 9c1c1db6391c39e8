// Packs files into an uncompressed zip, which is how the service takes a batch.

const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, byte) => {
  for (let bit = 0; bit < 8; bit++) byte = (byte >>> 1) ^ (byte & 1 ? 0xedb88320 : 0);
  return byte;
});
const [VERSION, UTF8_NAMES, FIRST_DAY] = [20, 0x800, 0x21];

function crc32(bytes) {
  let crc = -1;
  for (let index = 0; index < bytes.length; index++)
    crc = (crc >>> 8) ^ CRC_TABLE[(crc ^ bytes[index]) & 255];
  return ~crc >>> 0;
}

const u16 = (...values) => Uint16Array.from(values);
const u32 = (...values) => Uint32Array.from(values);

export async function zip(files) {
  if (files.length > 65_000 || files.reduce((sum, file) => sum + file.size, 0) > 4e9) {
    throw new Error("That is more than the page can pack. Zip the files yourself, and drop the zip.");
  }
  const [entries, directory] = [[], []];
  let offset = 0;
  for (const file of files) {
    const name = new TextEncoder().encode(file.name);
    const crc = crc32(new Uint8Array(await file.arrayBuffer()));
    const shared = [
      u16(VERSION, UTF8_NAMES, 0, 0, FIRST_DAY),
      u32(crc, file.size, file.size),
      u16(name.length, 0),
    ];
    entries.push(u32(0x04034b50), ...shared, name, file);
    directory.push(u32(0x02014b50), u16(VERSION), ...shared, u16(0, 0, 0), u32(0, offset), name);
    offset += 30 + name.length + file.size;
  }
  const listing = new Blob(directory);
  const end = [u32(0x06054b50), u16(0, 0, files.length, files.length), u32(listing.size, offset), u16(0)];
  return new File([...entries, listing, ...end], "images.zip");
}
