const container = document.getElementById("api-reference");

SwaggerUIBundle({
  domNode: container,
  url: container.dataset.schema,
  defaultModelsExpandDepth: -1,
  syntaxHighlight: false,
  tagsSorter: "alpha",
  // By default, Swagger UI sends the schema's URL to a validator on another host.
  validatorUrl: null,
});
