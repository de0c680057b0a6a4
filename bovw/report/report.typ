// The layout of the report. document.py supplies content.json and the pictures that it names.
#let data = json("content.json")
#let notes = data.notes
#let ink = rgb("#1d4477")
#let title = notes.title.join(" ")
#if title == none { title = "Classifying " + data.summary.data + " with a bag of visual words" }

#set document(title: title, author: notes.authors)
#set page(paper: "a4", margin: (x: 2cm, y: float(sys.inputs.margin) * 1cm), numbering: "1 of 1")
#set text(font: ("Libertinus Serif", "DejaVu Sans"), size: 10.5pt, hyphenate: false, ligatures: false)
#set heading(numbering: "1.1")
#show heading: set text(fill: ink)
#show heading.where(level: 1): set block(above: 1.5em, below: 0.8em)
#show figure.caption: it => align(left, text(9pt)[*#it.supplement #context it.counter.display().* #it.body])
#show figure.where(kind: table): set figure.caption(position: top)
#set table(stroke: (x, y) => (bottom: 0.4pt + luma(200)), inset: (x: 4pt, y: 3.5pt), align: left)

#let paragraphs(texts) = for words in texts { if words != "" { par(words) } }
// A long name without spaces may break anywhere, so that it stays inside its box.
#show regex("\S{30,}"): it => it.text.clusters().map(box).join()
#let name(it) = if it.len() > 18 { it.split(" ").map(w => if w.len() > 18 { w.clusters().map(box).join() } else { w }).join(" ") } else { it }

#align(center)[
  #text(19pt, weight: "bold", fill: ink, title)
  #if notes.authors != () { par(text(12pt, notes.authors.join(", "))) }
]

= Summary

#let headline(value, meaning) = align(center)[#text(16pt, weight: "bold", value) \ #meaning]
#block(fill: luma(243), inset: 10pt, radius: 3pt, grid(
  columns: (1fr, 1fr, 1fr),
  headline(data.summary.error)[test error],
  headline(data.summary.interval)[95% interval],
  headline(data.summary.accuracy)[mean per-class accuracy],
))
#paragraphs(data.summary.paragraphs + notes.summary)

#figure(caption: [The settings of the tested model.], text(9.5pt, table(
  columns: (auto, 1fr) * 4,
  ..data.summary.settings.map(((key, value)) => (emph(key), value)).flatten(),
)))

#if data.tuning != none [
  = Tuning

  Each step below starts from the winners of the steps before it. Errors come from
  #data.tuning.method: #data.tuning.classes. The vocabulary and every other fitted part are learned
  anew on each fold's training images. The lowest error wins, and ties go to the cheaper value. In
  the charts, values are evenly spaced, bars show one standard error, and a star or a frame marks
  the winner.
  #paragraphs(notes.tuning)

  #for step in data.tuning.steps {
    block(breakable: false, above: 1.3em, grid(
      columns: (1fr, 9.9cm),
      gutter: 0.6cm,
      [
        #heading(level: 2, step.title)
        #set text(10pt)
        #paragraphs(step.paragraphs.slice(0, -1))
        *Chosen: #step.chosen.* #step.paragraphs.last()
      ],
      figure(image(step.chart), caption: step.caption, gap: 0.2em),
    ))
  }
] else if notes.tuning != () [
  = Tuning
  #paragraphs(notes.tuning)
]

= Confusion matrix

#let many = data.classes.len() > 25
// The figure floats, so that text fills the page where it does not fit.
#figure(
  image("confusion_matrix.svg"),
  placement: auto,
  caption: if many [
    The confusion matrix, as a share of each true class. Columns are numbered as the rows are.
  ] else [
    The confusion matrix. Each number counts the test images of the row's class that were given
    the column's class; an empty square is zero.
  ],
) <confusion>
@confusion shows where each class's test images went.
#paragraphs(data.confusion + notes.confusion)

= The worst mistakes

An image's margin is its own class's score minus the best other score, so the lowest margins are the
most confident mistakes. The figures show up to two for each class.
#paragraphs(notes.errors)

#let mistake(it) = [
  #box(height: float(sys.inputs.photo) * 1cm, width: 100%, image(it.image, height: 100%, width: 100%, fit: "contain"))
  #v(-0.7em)
  #text(8.5pt)[#name(it.file) \ predicted #strong(name(it.predicted)) \ margin #it.margin]
]
#let card(class) = figure(
  grid(columns: (1fr, 1fr), gutter: 0.2cm, ..class.mistakes.map(mistake)),
  kind: image,
  gap: 0.5em,
  caption: [#strong(name(class.name)) had #class.errors of #class.tested misclassified.],
)
#let flawless = data.classes.filter(class => class.errors == 0 and class.tested > 0)
#let untested = data.classes.filter(class => class.tested == 0)
#if flawless != () {
  par(flawless.map(class => [#strong(class.name) had no errors.]).join(" "))
}
#if untested != () { par[No test images: #untested.map(class => class.name).join(", ").] }
#for pair in data.classes.filter(class => class.errors > 0).chunks(2) {
  block(breakable: false, above: 1.1em, grid(columns: (1fr, 1fr), gutter: 0.8cm, ..pair.map(card)))
}

= What the model sees

A class's score is a sum over visual words. @words shows, for each class, the words that add most to
its score on its own images. Each word is shown by the patches nearest to it, from up to three
different images.
#paragraphs(notes.words)

#[
  #show figure: set block(breakable: true)
  #figure(kind: image, caption: [The most telling visual words of each class, strongest first.], table(
    columns: (1fr,) + (3.3cm,) * 4,
    align: (x, y) => horizon + if x == 0 { left } else { center },
    inset: (x: 4pt, y: 2.5pt),
    table.header([*Class*], ..range(1, 5).map(rank => [*Word #rank*])),
    ..data.classes.map(class => (
      table.cell(breakable: false, text(9.5pt, name(class.name))),
      ..class.words.map(file => image(file, width: 100%)),
    )).flatten(),
  )) <words>
]

#if notes.conclusion != () [
  = Conclusion
  #paragraphs(notes.conclusion)
]

= How to reproduce it

#block(fill: luma(243), inset: 7pt, radius: 3pt, width: 100%, sticky: true, text(
  font: "DejaVu Sans Mono", 8.5pt, data.reproduce.command.split(" ").map(box).join(" "),
))
#block(breakable: false, text(9.5pt, grid(
  columns: (1fr, 1fr),
  gutter: 0.8cm,
  figure(
    caption: [Seeds and versions.],
    table(columns: (1fr, 1fr), ..data.reproduce.facts.flatten()),
  ),
  figure(
    caption: [Seconds for each stage.],
    table(columns: (1fr, auto), align: (left, right), ..data.reproduce.seconds.flatten()),
  ),
)))
#context [#metadata(here().position().y / page.height) <last-page-filled>]
