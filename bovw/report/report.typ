// The layout of the report. document.py supplies content.json and the pictures that it names.
#import "style.typ": *
#let notes = data.notes
#let own-title = "Classifying " + data.summary.data + " with a bag of visual words"
#show: report.with(title: notes.title.at(0, default: own-title), authors: notes.authors)

= Summary

#headlines((
  (data.summary.error, "test error"),
  (data.summary.interval, "95% interval"),
  (data.summary.accuracy, "mean per-class accuracy"),
))
#paragraphs(data.summary.paragraphs + notes.summary)

#settings-table([The settings of the tested model.], data.summary.settings)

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

= Precision and recall

#class-table(data.by_class)

#if data.curves != none [
  #figure(image("curves.svg"), caption: [
    One class against the rest, at every threshold on the probability that `bovw predict` gives it.
    False alarms are a share of the other classes' images. The dotted lines show chance.
  ])
  #paragraphs(data.curves)
]

= The worst mistakes

An image's margin is its own class's score minus the best other score, so the lowest margins are the
most confident mistakes. The figures show up to two for each class.
#paragraphs(notes.errors)

#let mistake(it) = [
  #photo(it.image, 1)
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
  par[#flawless.map(class => strong(class.name)).join(", ", last: " and ") had no errors.]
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

#closing(notes.conclusion, data.reproduce)
