// What the reports share: the page, the type and a few building blocks.
#let data = json("content.json")
#let ink = rgb("#1d4477")

// A word that may break after any letter.
#let breakable(word) = word.clusters().map(box).join()

// Text with users' names in it. A long word may break anywhere, so that it stays inside its box.
#let name(it) = {
  let fitted(word) = if word.clusters().len() > 18 { breakable(word) } else { word }
  it.split(" ").map(fitted).join(" ")
}

// The page, the fonts and the title, for `#show: report.with(...)`.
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

// A paragraph for each text that is not empty.
#let paragraphs(texts) = for words in texts { if words != "" { par(words) } }

// A block that is never split between pages.
#let together = block.with(breakable: false, width: 100%, above: 1.8em)
// A heading with its text, which also stays on the page of what follows it.
#let opening = together.with(sticky: true)

// A grey box across the page.
#let panel = block.with(fill: luma(243), inset: 9pt, radius: 3pt, width: 100%)

// The main figures in large type, from pairs of a value and its meaning.
#let headlines(pairs) = panel(grid(
  columns: (1fr,) * pairs.len(),
  ..pairs.map(((value, meaning)) => align(center)[#text(16pt, weight: "bold", value) \ #meaning]),
))

// Pairs of a setting and its value, four to a row.
#let settings-table(caption, pairs) = figure(caption: caption, text(9.5pt, table(
  columns: (auto, 1fr) * 4,
  ..pairs.map(((key, value)) => (emph(key), value)).flatten(),
)))

// A picture in a box of fixed height, so that pictures of any shape line up.
#let photo(file, scale) = box(
  height: scale * 2.5cm,
  width: 100%,
  image(file, height: 100%, width: 100%, fit: "contain"),
)

// A command line, which breaks only between its words.
#let command(line) = panel(sticky: true, text(
  font: "DejaVu Sans Mono",
  8.5pt,
  line.split(" ").map(box).join(" "),
))

// The table of each class's rates, after their definitions.
#let class-table(rows) = {
  show figure: set block(breakable: rows.len() > 20)
  block(sticky: true)[
    Precision is the share of the pictures given a class that belong to it, and recall the share of
    its own pictures that were given it. F1 is their harmonic mean.
  ]
  figure(caption: [The rates of each class.], text(9.5pt, table(
    columns: (1fr,) + (2cm,) * 4,
    align: (x, y) => if x == 0 { left } else { right },
    table.header([*Class*], [*Tested*], [*Precision*], [*Recall*], [*F1*]),
    ..rows.flatten().map(name),
  )))
}

// The last two sections. A report without a conclusion has only the second.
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
