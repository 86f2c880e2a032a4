// The upload of documents: sends each file's place in its folder, and refuses too many before they are sent.
(() => {
  const form = document.getElementById("documents");
  const chosen = () => [...form.querySelectorAll("[type=file]")].flatMap((input) => [...input.files]);

  form.addEventListener("change", () => {
    const input = form.querySelector("[type=file]");
    input.setCustomValidity(chosen().length > Number(form.dataset.mostFiles) ? form.dataset.tooMany : "");
    input.reportValidity();
  });
  form.addEventListener("formdata", ({ formData }) => {
    for (const file of chosen()) formData.append("paths", file.webkitRelativePath.replace(/^[^/]*\//, "") || file.name);
  });
})();
