"""Adds to the generated schema what the gate and the workspace do for every route."""

from typing import Any

from app.errors import PROBLEM_TYPE, ProblemDocument
from app.workspace import IDEMPOTENCY_KEY_PATTERN

_PROBLEM = {PROBLEM_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDocument"}}}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Send the same request again with the same key, and you get the first job back.",
    "schema": {"type": "string", "pattern": IDEMPOTENCY_KEY_PATTERN},
}


def complete(schema: dict[str, Any]) -> dict[str, Any]:
    components = schema.setdefault("components", {})
    problem = ProblemDocument.model_json_schema(ref_template="#/components/schemas/{model}")
    components["schemas"].update(problem.pop("$defs"))
    components["schemas"].setdefault("ProblemDocument", problem)
    for unused in ("HTTPValidationError", "ValidationError"):
        components["schemas"].pop(unused, None)
    components["securitySchemes"] = {
        "key": {"type": "http", "scheme": "bearer", "description": "Needed once the service has any key."}
    }
    for path, operations in schema["paths"].items():
        for operation in operations.values():
            responses = operation["responses"]
            responses.pop("422", None)
            responses["4XX"] = {"description": "The request was refused", "content": _PROBLEM}
            responses["5XX"] = {"description": "The service cannot answer now", "content": _PROBLEM}
            if path.startswith(("/v1/", "/metrics")):
                operation["security"] = [{"key": []}, {}]
            if "202" in responses:
                operation.setdefault("parameters", []).append(_IDEMPOTENCY_KEY)
    return schema
