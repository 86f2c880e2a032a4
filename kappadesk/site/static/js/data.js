// The upload form: refuses too large a file before it is sent, and shows how much has gone.
(() => {
  const form = document.getElementById("upload");
  const input = form.elements.files;
  const progress = form.querySelector("progress");

  input.addEventListener("change", () => {
    const bytes = [...input.files].reduce((sum, file) => sum + file.size, 0);
    input.setCustomValidity(bytes > Number(input.dataset.mostBytes) ? input.dataset.tooLarge : "");
    input.reportValidity();
  });
  for (const name of ["dragenter", "dragleave", "drop"]) {
    input.addEventListener(name, () => input.classList.toggle("over", name === "dragenter"));
  }
  form.addEventListener("htmx:xhr:progress", ({ detail }) => {
    if (detail.total) Object.assign(progress, { hidden: false, max: detail.total, value: detail.loaded });
  });
  form.addEventListener("htmx:afterRequest", () => (progress.hidden = true));
})();
