// Shows the API's schema. Without `validatorUrl: null`, Swagger UI would ask another host about it.
if ((localStorage.kappadeskTheme || (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark") {
  document.documentElement.classList.add("dark-mode");
}
const docs = document.getElementById("docs");
SwaggerUIBundle({
  domNode: docs,
  url: docs.dataset.schema,
  validatorUrl: null,
  defaultModelsExpandDepth: 0,
});
