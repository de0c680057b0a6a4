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

// What must not be split between pages, and a heading with its text, which also stays with what follows.
#let together = block.with(breakable: false, width: 100%, above: 1.8em)
#let opening = together.with(sticky: true)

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

#let class-table(rows) = {
  show figure: set block(breakable: rows.len() > 20)
  block(sticky: true)[
    Precision is the share of the images given a class that belong to it, and recall the share of
    its own images that were given it. F1 is their harmonic mean.
  ]
  figure(caption: [The rates of each class.], text(9.5pt, table(
    columns: (1fr,) + (2cm,) * 4,
    align: (x, y) => if x == 0 { left } else { right },
    table.header([*Class*], [*Tested*], [*Precision*], [*Recall*], [*F1*]),
    ..rows.flatten().map(name),
  )))
}

#let closing(conclusion, reproduce) = [
  #if conclusion != () [
    = Conclusion
    #paragraphs(conclusion)
  ]

  = How to reproduce it

  #command(reproduce.command)
  #block(breakable: false, text(9.5pt, grid(
    columns: (1fr, 1fr),
    gutter: 0.8cm,
    figure(caption: [Seeds and versions.], table(columns: (1fr, 1fr), ..reproduce.facts.flatten())),
    if reproduce.seconds != () {
      figure(
        caption: [Seconds for each stage.],
        table(columns: (1fr, auto), align: (left, right), ..reproduce.seconds.flatten()),
      )
    },
  )))
]
