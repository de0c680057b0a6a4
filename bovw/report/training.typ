// The layout of the report on a training. training.py supplies content.json and its pictures.
#import "style.typ": *
#let notes = data.notes
#show: report.with(title: notes.title.at(0, default: "Training on " + data.data), authors: notes.authors)

= Summary

#headlines(data.headlines)
#paragraphs(data.summary + notes.summary)

= Confusions, and labels to check

// Low enough to share the page with the pictures, unless its names need the room.
#let height = if data.by_class.len() in range(11, 26) { 9.5cm } else { auto }
#figure(image("confusion_matrix.svg", height: height), caption: [
  The cross-validated confusion matrix. Each picture was scored by SVMs that had not seen it.
])

#let suspect(it) = [
  #photo(it.image, 0.85)
  #v(-0.7em)
  #text(7pt)[
    #name(it.file) \ labelled #strong(name(it.label)) \ looks like #strong(name(it.predicted)) \
    margin #it.margin
  ]
]
#if data.suspects == () [
  No held-out picture's scores contradict its label.
] else {
  figure(
    grid(columns: (1fr,) * 6, gutter: 0.2cm, ..data.suspects.map(suspect)),
    kind: image,
    caption: [
      The pictures whose held-out scores most contradict their label: wrong labels, or hard cases.
      A margin is the label's score minus the best other score.
    ],
  )
}
#paragraphs(notes.errors + data.confusion + notes.confusion)

= Precision and recall

#class-table(data.by_class)

= The model

#paragraphs((data.method,) + notes.tuning + notes.words)
#settings-table([The settings of the model.], data.settings)

#closing(notes.conclusion, data.reproduce)
