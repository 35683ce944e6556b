// Follows rows.js in the report's one script.

new Rows(
  (rows) => rows.map((row) => byId(`card-${row.number}`).textContent).join(""),
  (cards) => {
    for (const image of cards.querySelectorAll("img[data-key]")) {
      image.src = byId(`image-${image.dataset.key}`).textContent;
    }
  },
).filter();
