// Dropping a task on another day opens the dialog that moves it, with that day filled in.
(() => {
  const calendar = document.getElementById("calendar");
  if (!calendar) return;
  let chip = null;

  const move = (button, values) =>
    htmx.ajax("GET", calendar.dataset.moveUrl, { target: "#dialog", values: { scope: button.dataset.scope, ...values } });
  const markDay = (day) => calendar.querySelectorAll(".day").forEach((each) => each.classList.toggle("drop-here", each === day));

  function dayUnder({ target }) {
    const day = chip && target.closest(".day:not(.day-past)");
    return day && !day.contains(chip) ? day : null;
  }

  calendar.addEventListener("click", ({ target }) => target.closest(".chip-move") && move(target.closest(".chip-move")));
  calendar.addEventListener("dragstart", ({ target, dataTransfer }) => {
    chip = target.closest?.(".chip[draggable=true]");
    if (!chip) return;
    dataTransfer.setData("text/plain", chip.textContent);
    dataTransfer.effectAllowed = "move";
    chip.classList.add("dragged");
    calendar.toggleAttribute("data-hold", true);
  });
  calendar.addEventListener("dragover", (event) => {
    markDay(dayUnder(event));
    if (dayUnder(event)) event.preventDefault();
  });
  calendar.addEventListener("drop", (event) => {
    event.preventDefault();
    const day = dayUnder(event);
    const button = chip?.querySelector(".chip-move");
    if (day) move(button, { run_at: `${day.dataset.date}T${button.dataset.clock}` });
  });
  calendar.addEventListener("dragend", () => {
    chip?.classList.remove("dragged");
    markDay((chip = null));
    calendar.removeAttribute("data-hold");
  });

  // As a list of days the month is long, so it opens at today.
  const today = calendar.querySelector(".day[aria-current]");
  if (today && !location.hash && matchMedia("(max-width: 767px)").matches && today.getBoundingClientRect().top > innerHeight) {
    today.scrollIntoView({ behavior: "instant" });
  }
})();
