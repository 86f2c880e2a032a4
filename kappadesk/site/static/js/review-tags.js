// In review, a button with data-tags opens the tag box, and its form is sent when the box closes.

import { pickTags } from "./tag-box.js";

document.addEventListener("click", async (event) => {
  const button = event.target.closest("button[data-tags]");
  if (!button) return;
  event.preventDefault();
  const fields = [...button.form.querySelectorAll('[name="tags"]')];
  const before = fields.map(({ value }) => value);
  const after = await pickTags(before);
  if (JSON.stringify(before) === JSON.stringify(after)) return;
  for (const field of fields) field.remove();
  button.form.append(...after.map((value) => Object.assign(document.createElement("input"), { type: "hidden", name: "tags", value })));
  button.form.requestSubmit(button);
});
