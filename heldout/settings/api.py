"""The REST API."""

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["competition.accounts.authentication.BearerTokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["competition.accounts.authentication.TokenScopePermission"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "competition.common.api.negotiation.FirstRendererNegotiation",
    "DEFAULT_PARSER_CLASSES": [
        "competition.common.api.negotiation.BoundedJSONParser",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "competition.common.api.pagination.PagePagination",
    "DEFAULT_SCHEMA_CLASS": "competition.common.api.schema.OperationSchema",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "competition.common.api.exception_handler.handle_api_exception",
    "URL_FORMAT_OVERRIDE": None,
}

SPECTACULAR_SETTINGS = {
    "TITLE": "Heldout",
    "VERSION": "1",
    "DESCRIPTION": "The API offers everything that the pages do. Create a token on your account page.",
    "COMPONENT_SPLIT_REQUEST": True,
    "SCHEMA_PATH_PREFIX": "/api/v1",
}
