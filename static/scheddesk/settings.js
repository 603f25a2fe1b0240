// The editors in Settings: rows that are added, moved and removed, redrawing, and a guard for what is not saved.
(() => {
  const dialog = document.getElementById("dialog");
  const edited = (within) => within.querySelector("[data-guard][data-edited]");
  const markEdited = (element) => element.closest("[data-guard]")?.toggleAttribute("data-edited", true);
  const redrawView = (element) => element.closest("#editor")?.querySelector("#drawing").dispatchEvent(new Event("drawing"));

  document.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-row]");
    if (!button) return;
    const field = button.closest("fieldset");
    const row = button.closest("li");
    markEdited(field);
    if (button.dataset.row === "add") {
      const added = field.querySelector("template").content.firstElementChild.cloneNode(true);
      field.querySelector("ol").append(added);
      added.querySelector("input, select").focus();
    } else if (button.dataset.row === "up") {
      row.after(row.previousElementSibling);
    } else {
      row.remove();
      field.querySelector("[data-row=add]").focus();
      redrawView(field);
    }
  });

  document.addEventListener("input", ({ target }) => markEdited(target));

  // A choice that decides other fields redraws the whole editor. Any other change leaves the fields alone.
  document.addEventListener("change", ({ target }) => {
    if (target.closest("[data-redraw]")) target.form.requestSubmit(document.getElementById("redraw"));
    else redrawView(target);
  });

  // A view that is redrawn between press and release would swallow the click on it.
  document.addEventListener("htmx:beforeSwap", (event) => {
    if (event.target.id === "drawing" && event.target.matches(":active")) event.preventDefault();
  });

  document.addEventListener("htmx:afterSwap", ({ target }) => {
    if (target.id !== "editor" || !target.matches("[data-refused]")) return;
    const problem = target.querySelector(".alert-danger, .is-invalid");
    problem?.scrollIntoView({ block: "center" });
    problem?.focus();
  });

  dialog.addEventListener("cancel", (event) => {
    if (edited(dialog) && !confirm(edited(dialog).dataset.discard)) event.preventDefault();
  });

  let isLeavingOnPurpose = false;
  document.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
    isLeavingOnPurpose ||= Boolean(detail.xhr.getResponseHeader("HX-Redirect"));
  });
  document.addEventListener("click", ({ target }) => (isLeavingOnPurpose = Boolean(target.closest("#editor a, [data-close]"))));
  addEventListener("beforeunload", (event) => {
    if (document.querySelector("#editor[data-edited]") && !isLeavingOnPurpose) event.preventDefault();
  });
})();
