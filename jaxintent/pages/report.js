for (const head of document.querySelectorAll("th")) {
  head.addEventListener("click", () => {
    const body = head.closest("table").tBodies[0];
    const rising = head.ariaSort !== "ascending";
    const read = (row) => row.cells[head.cellIndex].textContent;
    const order = head.classList.contains("number")
      ? (a, b) => parseFloat(read(a)) - parseFloat(read(b))
      : (a, b) => read(a).localeCompare(read(b));
    for (const other of head.parentNode.cells) other.ariaSort = null;
    head.ariaSort = rising ? "ascending" : "descending";
    for (const row of [...body.rows].sort((a, b) => (rising ? order(a, b) : order(b, a)))) {
      body.append(row);
    }
  });
}

document.getElementById("search").addEventListener("input", (event) => {
  const words = event.target.value.toLowerCase().split(/\s+/);
  const rows = [...document.getElementById("searched").tBodies[0].rows];
  for (const row of rows) {
    const text = row.textContent.toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
  document.getElementById("shown").textContent = rows.filter((row) => !row.hidden).length;
});
