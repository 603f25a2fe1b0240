// The list of routines, and the page of one.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-choose-all]")) return;
  for (const box of target.form.querySelectorAll("[name=routine]")) box.checked = target.checked;
});

// A day of the heat map leads to its tasks, which the pager also reaches by keyboard.
document.addEventListener("click", ({ target }) => {
  if (target.matches(".heat-days [data-day]")) location.assign(`?before=${target.dataset.day}#tasks`);
});
