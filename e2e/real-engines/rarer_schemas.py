"""Tool parameters that reach each rule of Kimi's TypeScript, and each reason for it to give up."""

from random_requests import Json


def fields(**properties: Json | bool) -> Json:
    return {"type": "object", "properties": properties}


POINT = fields(y={"type": "number"}, x={"type": "number", "maximum": 1e21}) | {"description": "A point.\n\nIn metres."}
RARER_SCHEMAS: list[Json] = [
    {},
    fields(z={"type": "string", "pattern": "^a", "minLength": 1}, b={"type": "integer", "minimum": 0}) | {"required": ["z"]},
    fields(on={"type": "boolean", "default": True}, tags={"type": "array", "default": ["é", 1], "maxItems": 3}),
    fields(rows={"type": "array", "items": POINT | {"additionalProperties": False}}, plain={"type": "array", "items": fields(a={})}),
    fields(anything=True, nothing=False) | {"additionalProperties": {"type": "array", "items": {"type": "string", "maxLength": 2}}},
    fields(at={"$ref": "#/$defs/Point", "description": "Where"}) | {"$defs": {"Point": POINT, "Mode": {"enum": ["a", 1]}}},
    fields(name={"type": "string"}, children={"type": "array", "items": {"$ref": "#"}}) | {"required": ["name"]},
    fields(a={"enum": ["x", None], "type": ["null", "string"]}, b={"enum": [True, 2], "type": "integer"}, c={"enum": [0.5]}),
    fields(a={"type": ["object", "array", "integer"], "minimum": 1}, b={"anyOf": [POINT, {"type": "null"}]}),
    fields(a=fields(b={"$ref": "#/$defs/Inner"}) | {"$defs": {"Inner": POINT}}) | {"additionalProperties": True},
    fields(**{"😀": {"type": "null"}, "ｚ": {"type": "string", "description": "Ends with a break\n"}, "Z": {"type": "text"}}),
    fields(a={"$ref": "#/definitions/Point"}) | {"definitions": {"Point": POINT}},
    fields(a={"enum": [1], "type": "string"}),
    fields(a={"description": "No type"}),
    fields(a={"type": "array", "items": [{"type": "string"}]}),
]
