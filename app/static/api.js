// Requests to the service. Files are fetched, not linked, because a link cannot carry the API key.

const KEY_NAME = "mesoforge-key";

export class ApiError extends Error {
  constructor(status, problem) {
    super(problem.detail);
    this.status = status;
    this.fields = problem.errors ?? [];
  }
}

export const getKey = () => sessionStorage.getItem(KEY_NAME) ?? "";
export const setKey = (key) => sessionStorage.setItem(KEY_NAME, key);

export const path = (...parts) => `/v1/${parts.map(encodeURIComponent).join("/")}`;

export const withoutEmpty = (values) =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value != null && value !== ""));

async function request(url, { headers, ...options } = {}) {
  const authorization = getKey() ? { Authorization: `Bearer ${getKey()}` } : {};
  let response;
  try {
    response = await fetch(url, { ...options, headers: { ...headers, ...authorization } });
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new ApiError(0, { detail: "The service cannot be reached. Is it still running?" });
  }
  if (response.ok) return response;
  const plain = { detail: `The service answered ${response.status} ${response.statusText}.` };
  const error = new ApiError(response.status, { ...plain, ...(await response.json().catch(() => ({}))) });
  if (response.status === 401) dispatchEvent(new CustomEvent("key-needed", { detail: error.message }));
  throw error;
}

const query = (url, params) => `${url}?${new URLSearchParams(withoutEmpty(params))}`;

export const get = async (url, params = {}, signal) => (await request(query(url, params), { signal })).json();
export const getBlob = async (url, params = {}) => (await request(query(url, params))).blob();
export const remove = (url) => request(url, { method: "DELETE" });

export async function post(url, body = {}) {
  const headers = { "Content-Type": "application/json" };
  return (await request(url, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

export async function postForm(url, fields) {
  const body = new FormData();
  for (const [name, value] of Object.entries(withoutEmpty(fields))) body.append(name, value);
  return (await request(url, { method: "POST", body })).json();
}

export async function download(url, filename) {
  const href = URL.createObjectURL(await getBlob(url));
  Object.assign(document.createElement("a"), { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
