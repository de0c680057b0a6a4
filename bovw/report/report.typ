// The layout of the report on a classifier's test.
// document.py supplies `data`, which style.typ reads from content.json, and the files that it names.
#import "style.typ": *
#let notes = data.notes
#let usual-title = "Classifying " + data.summary.data + " with a bag of visual words"
#show: report.with(title: notes.title.at(0, default: usual-title), authors: notes.authors)

= Summary

#headlines((
  (data.summary.error, "test error"),
  (data.summary.interval, "95% interval"),
  (data.summary.accuracy, "mean per-class accuracy"),
))
#paragraphs(data.summary.paragraphs + notes.summary)

#settings-table([The settings of the tested model.], data.settings)

#if data.stages != none {
  together[
    = What each stage buys

    @stages #data.stages.text
    #figure(
      caption: [
        Validation error, with its standard error, as the stages are added. A change counts as
        noise unless it exceeds two standard errors of the difference over the same folds.
      ],
      text(9.5pt, table(
        columns: (auto, 1fr, auto, auto, auto),
        align: (x, y) => if x in (2, 3) { right } else { left },
        table.header([*Stage*], [*Settings*], [*Error*], [*Change*], [*Verdict*]),
        ..data.stages.rows.flatten(),
      )),
    ) <stages>
  ]
}

#if data.tuning != none [
  #opening[
    = Tuning

    #paragraphs(data.tuning.paragraphs)
    In the charts, values are evenly spaced and bars show one standard error. A dotted line marks
    the start, and a star or a frame the choice; the grey numbers above are each value's cost.
  ]
  #paragraphs(notes.tuning)

  #for step in data.tuning.steps {
    block(breakable: false, above: 1.5em, grid(
      columns: (1fr, 9.9cm),
      gutter: 0.6cm,
      [
        #heading(level: 2, step.title)
        #set text(10pt)
        #paragraphs(step.explanations)
        *Choice:* #step.choice
      ],
      figure(image(step.chart), caption: step.caption, gap: 0.2em),
    ))
  }
] else if notes.tuning != () [
  = Tuning
  #paragraphs(notes.tuning)
]

#together[
  = Confusion matrix

  #figure(image("confusion_matrix.svg"), caption: if data.matrix_has_counts [
    The confusion matrix. Each number counts the test pictures of the row's class that were given
    the column's class; an empty square is zero.
  ] else [
    The confusion matrix, as a share of each true class. Columns are numbered as the rows are.
  ])
]
#paragraphs(data.confusion + notes.confusion)

// A mistake's pictures over their labels. The third place is empty without training pictures.
#let panels(card) = grid(
  columns: (1fr,) * 3,
  column-gutter: 0.12cm,
  row-gutter: 0.3em,
  align: center,
  ..range(3).map(n => if n < card.panels.len() { photo(card.panels.at(n).file, 0.9) }),
  ..card.panels.map(panel => text(7pt, name(panel.label))),
)

#if data.confusions != () {
  opening[
    == Why the commonest confusions happen

    A score is a sum over a picture's patches, so a mistake can be traced to them. Each row shows
    one picture from a confusion, and its text sums up the worst ten at most. Beside the picture is
    a map of its votes: orange patches favour the class that won, and purple ones the true class.
    #if data.has_training [
      Then comes the most similar training picture of the class that won. Similarity is the cosine
      between the two pictures' vectors, from 0 for nothing in common to 1.
    ] else [
      A model file holds no training pictures, so their look-alikes cannot be shown.
    ]
  ]
  for card in data.confusions {
    together(above: 1.1em, grid(
      columns: (9.5cm, 1fr),
      gutter: 0.5cm,
      figure(panels(card), kind: image, gap: 0.5em, caption: name(card.title)),
      text(9.5pt, name(card.why)),
    ))
  }
}

= Precision and recall

#class-table(data.by_class)

#if data.curves != none [
  #figure(image("curves.svg"), caption: [
    One class against the rest, at every threshold on the probability that `bovw predict` gives it.
    False alarms are a share of the other classes' pictures. The dotted lines show chance.
  ])
  #paragraphs(data.curves)
]

#let flawless = data.classes.filter(class => class.errors == 0 and class.tested > 0)
#let untested = data.classes.filter(class => class.tested == 0)
#opening[
  = The worst mistakes

  #if data.confusions != () [
    A picture's margin is its own class's score minus the best other score, so the lowest margins
    are the most confident mistakes. Up to two are shown for each class, laid out as above.
  ]
  #if flawless != () [
    #flawless.map(class => strong(class.name)).join(", ", last: " and ") had no errors.
  ]
  #if untested != () [No test pictures: #untested.map(class => class.name).join(", ").]
]
#paragraphs(notes.errors)

#let mistake(card) = align(left)[
  #panels(card)
  #v(-0.5em)
  #text(8.5pt)[Taken for #strong(name(card.predicted)), with margin #card.margin. #name(card.why)]
]
#for class in data.classes.filter(class => class.errors > 0) {
  together(above: 1.6em, figure(
    grid(columns: (1fr, 1fr), gutter: 0.6cm, ..class.mistakes.map(mistake)),
    kind: image,
    gap: 0.6em,
    caption: [
      The model missed #class.errors of the #class.tested
      #if class.tested == 1 [picture] else [pictures] of #strong(name(class.name)).
    ],
  ))
}

#block(above: 2.2em, breakable: data.classes.len() > 16)[
  #opening[
    = What the model sees

    @words shows where each class's votes lie, on average over a few of its own pictures, and the
    visual words that add most to its score. A word is shown by the patches nearest to it, from up
    to three pictures, in grey if its descriptor sees no colour. #data.border
  ]
  #show figure: set block(breakable: true)
  #figure(
    kind: image,
    caption: [Where each class's evidence lies (orange), and its most telling words, strongest first.],
    table(
      columns: (1fr, 1.3cm) + (3.1cm,) * 4,
      align: (x, y) => horizon + if x == 0 { left } else { center },
      inset: (x: 4pt, y: 2.5pt),
      table.header([*Class*], [*Where*], ..range(1, 5).map(rank => [*Word #rank*])),
      ..data.classes.map(class => (
        table.cell(breakable: false, text(9.5pt, name(class.name))),
        ..class.evidence.map(file => image(file, width: 100%)),
      )).flatten(),
    ),
  ) <words>
]
#paragraphs(notes.words)

#closing(data.conclusion + notes.conclusion, data.reproduce)
