"""The routes that every kind of resource has."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from app.documents import Cursor, Limit, Page, next_cursor
from app.workspace import CurrentWorkspace


def add_resource_routes(router: APIRouter, path: str, kind: str, document: type[BaseModel]) -> None:
    """Add list, get and delete. `document` describes `Resource.document()`."""
    page: Any = Page

    @router.get(path, response_model=page[document], name=f"list_{kind}s")
    def list_resources(space: CurrentWorkspace, limit: Limit = 50, cursor: Cursor = None) -> dict[str, Any]:
        found = space.store.resources.page(space.owner, kind, limit=limit + 1, before=cursor)
        return {
            "items": [resource.document() for resource in found[:limit]],
            "next": next_cursor(found, limit),
        }

    @router.get(path + "/{id}", response_model=document, name=f"get_{kind}")
    def get_resource(id: str, space: CurrentWorkspace) -> dict[str, Any]:
        return space.resource(kind, id).document()

    @router.delete(path + "/{id}", status_code=204, name=f"delete_{kind}")
    def delete_resource(id: str, space: CurrentWorkspace) -> None:
        """Its files are freed at once or, if unfinished jobs use them, when those jobs end."""
        space.store.resources.delete(space.owner, kind, id)
