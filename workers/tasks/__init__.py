"""One module per job kind, named for it. See docs/development.md."""

WARM_UPS: dict[str, str] = {
    # job kind: the queue whose workers call its warm_up() before they take jobs
    "reconstruction": "long",
    "description": "short",
    "classification": "short",
}
