"""The bodies of requests and answers, as OpenAPI describes them."""

from typing import Any

from pydantic import BaseModel, Field

from jaxintent.text.examples import MAX_CHARACTERS

MAX_BATCH_TEXTS = 1000


class Options(BaseModel):
    token: str | None = None
    intents: list[str] | None = Field(None, description="Choose only among these.")
    expect: list[str] | None = Field(None, description="The slots that the bot has asked for.")
    now: str | None = Field(None, description="The reference time, in ISO 8601.")
    timezone: str | None = Field(None, description="An IANA name, such as Europe/Berlin.")


class ParseRequest(Options):
    text: str = Field(max_length=MAX_CHARACTERS)


class BatchRequest(Options):
    texts: list[Any] = Field(
        max_length=MAX_BATCH_TEXTS, json_schema_extra={"items": {"type": "string"}}
    )


class Intent(BaseModel):
    name: str
    confidence: float


class Entity(BaseModel):
    entity: str
    start: int
    end: int
    value: Any
    confidence: float
    confidence_entity: float
    role: str | None = None
    group: str | None = None
    text: str | None = None
    additional_info: dict[str, Any] | None = None


class Prediction(BaseModel):
    text: str
    intent: Intent
    intent_ranking: list[Intent]
    entities: list[Entity]
    response_selector: dict[str, Any] | None = None


class Error(BaseModel):
    error: str


def documented(request: type[BaseModel], answer: Any) -> dict[str, Any]:
    """OpenAPI options for a route that reads its own body, as Rasa may send no content type."""
    content = {"application/json": {"schema": request.model_json_schema()}}
    errors = {status: {"model": Error} for status in (400, 401, 413, 503)}
    return {
        "openapi_extra": {"requestBody": {"required": True, "content": content}},
        "responses": {200: {"model": answer}, **errors},
    }
