function setUpReview(form) {
  const groups = Array.from(form.querySelectorAll("fieldset"));
  const markOf = (group) => group.querySelector("input:checked");
  const points = (score) => (100 * Math.min(Math.max(score, 0), 1)).toFixed(1);

  function decisions() {
    const file = { format: Number(form.dataset.format), remove: [], keep: [] };
    for (const group of groups) file[markOf(group).value].push(...JSON.parse(group.dataset.settings));
    return JSON.stringify(file, null, 1);
  }

  // Each group's score was measured with every other mark at its default, so several are added up.
  function prediction(changed) {
    const usual = Number(form.dataset.defaultScore);
    const score = changed.reduce((sum, group) => sum + Number(group.dataset.score) - usual, usual);
    const about = changed.length > 1 || form.dataset.sample ? "about " : "";
    return ` Macro-F1 goes from ${points(Number(form.dataset.score))} to ${about}${points(score)}.`;
  }

  function show() {
    const removed = groups.filter((group) => markOf(group).value === "remove");
    const changed = groups.filter((group) => !markOf(group).defaultChecked);
    document.getElementById("prediction").textContent =
      `${removed.length} of ${groups.length} marked “remove”.` + (form.dataset.score ? prediction(changed) : "");
    document.getElementById("decisions").textContent = decisions();
  }

  form.addEventListener("change", show);
  window.addEventListener("pageshow", show);
  document.getElementById("save").addEventListener("click", () => {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([decisions()], { type: "application/json" }));
    link.download = form.dataset.file;
    link.click();
  });
  show();
}
document.querySelectorAll("#review").forEach(setUpReview);
