// A data-tick-all box ticks the days within its data-ticks element, and shows how many of them are ticked.
document.addEventListener("change", ({ target }) => {
  if (!target.closest("[data-ticks]")) return;
  const daysOf = (box) => [...box.closest("[data-ticks]").querySelectorAll("[name=days]")];
  if (target.matches("[data-tick-all]")) {
    for (const day of daysOf(target)) day.checked = target.checked;
  }
  for (const box of target.form.querySelectorAll("[data-tick-all]")) {
    const days = daysOf(box);
    box.checked = days.every((day) => day.checked);
    box.indeterminate = !box.checked && days.some((day) => day.checked);
  }
});
