// What the reports share: the page, the type and a few building blocks.
#let data = json("content.json")
#let ink = rgb("#1d4477")

// A long word may break anywhere, so that it stays inside its box.
#let breakable(word) = word.clusters().map(box).join()
#let name(it) = it.split(" ").map(w => if w.clusters().len() > 18 { breakable(w) } else { w }).join(" ")

#let report(title: "", authors: (), body) = {
  set document(title: title, author: authors)
  set page(paper: "a4", margin: (x: 2cm, y: 1.9cm), numbering: "1 of 1")
  set text(font: ("Libertinus Serif", "DejaVu Sans"), size: 10.5pt, hyphenate: false, ligatures: false)
  set heading(numbering: "1.1")
  set table(stroke: (x, y) => (bottom: 0.4pt + luma(200)), inset: (x: 4pt, y: 3.5pt), align: left)
  show heading: set text(fill: ink)
  show heading.where(level: 1): set block(above: 1.5em, below: 0.8em)
  show figure.where(kind: table): set figure.caption(position: top)
  show figure.caption: it => align(left, text(9pt)[
    *#it.supplement #context it.counter.display().* #it.body
  ])
  show regex("\S{70,}"): it => breakable(it.text)

  align(center)[
    #text(19pt, weight: "bold", fill: ink, title)
    #if authors != () { par(text(12pt, authors.join(", "))) }
  ]
  body
}

#let paragraphs(texts) = for words in texts { if words != "" { par(words) } }

#let panel = block.with(fill: luma(243), inset: 9pt, radius: 3pt, width: 100%)

#let headlines(pairs) = panel(grid(
  columns: (1fr,) * pairs.len(),
  ..pairs.map(((value, meaning)) => align(center)[#text(16pt, weight: "bold", value) \ #meaning]),
))

#let settings-table(caption, pairs) = figure(caption: caption, text(9.5pt, table(
  columns: (auto, 1fr) * 4,
  ..pairs.map(((key, value)) => (emph(key), value)).flatten(),
)))

#let photo(file, scale) = box(
  height: scale * 2.5cm,
  width: 100%,
  image(file, height: 100%, width: 100%, fit: "contain"),
)

#let command(line) = panel(sticky: true, text(
  font: "DejaVu Sans Mono",
  8.5pt,
  line.split(" ").map(box).join(" "),
))
