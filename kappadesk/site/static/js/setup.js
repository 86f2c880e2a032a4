// Adds and removes the options of a criterion.
document.addEventListener("click", ({ target }) => {
  const options = document.getElementById("options");
  const adder = document.querySelector("[data-add-option]");
  if (!adder) return;
  if (target === adder) options.append(document.getElementById("new-option").content.cloneNode(true));
  if (target.matches("[data-remove-option]")) target.closest(".option-row").remove();
  adder.disabled = options.children.length >= Number(adder.dataset.addOption);
  if (target === adder) options.lastElementChild.querySelector("input").focus();
  else if (!target.isConnected) adder.focus();
});
