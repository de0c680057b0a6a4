// The layout of the detector's report. detection.py supplies content.json and its pictures.
#import "style.typ": *
#show: report.with(title: data.title, authors: ())

= Summary

#headlines(data.headlines)
#paragraphs(data.paragraphs)
#if data.settings != () {
  settings-table([How the model was trained. A 0 leaves the choice to the training data.], data.settings)
}

= Precision and recall

A detection is a hit when it overlaps an object by half or more (intersection over union) and no
better detection has claimed that object. Difficult objects and crowds count neither way. Average precision is
the area under @curve, once each precision is raised to the best at any higher recall.

COCO AP is the mean over overlaps from 0.50 to 0.95, so it also rewards tight boxes.

#figure(
  image("curve.svg"),
  caption: [Precision against recall as the threshold falls. A star, if any, marks the threshold.],
) <curve>

#{
  show figure: set block(breakable: data.classes.len() > 20)
  figure(caption: [Each class, with precision and recall at its threshold.], text(9.5pt, table(
    columns: (1fr,) + (auto,) * (data.columns.len() - 1),
    align: (x, y) => if x == 0 { left } else { right },
    table.header(..data.columns.map(strong)),
    ..data.classes.flatten().map(name),
  )))
}

#figure(
  image("confusion.svg"),
  caption: [What the objects were taken for. The last column counts objects without a box, and the
    last row boxes without an object, second boxes on one object included.],
)

= The model

#paragraphs((data.legend,))

#for row in data.model {
  figure(
    grid(columns: (1fr,) * row.panels.len(), gutter: 0.4cm, ..row.panels.map(file => photo(file, 1.5))),
    kind: image,
    caption: row.caption,
  )
}

#let gallery(items, caption) = [
  #show figure: set block(breakable: true)
  #figure(kind: image, caption: caption, grid(columns: (1fr,) * 6, column-gutter: 0.2cm, row-gutter: 0.3cm, ..items.map(it => block(breakable: false)[
    #image(it.image, width: 100%)
    #v(-0.8em)
    #text(8pt)[#name(it.file) \ #it.text]
  ])))
]

= The worst false alarms

#if data.alarms == () [There are no false alarms at any score that was kept.] else {
  gallery(data.alarms)[The false alarms with the highest scores. A badly placed box, or a second box on one object, is a false alarm too.]
}

= The misses

#if data.misses == () [Every object is found.] else {
  gallery(data.misses)[Objects without a hit at the threshold: #data.misses.len() of #data.n_misses, lowest score first.]
}

= How to reproduce it

#command(data.command)
#data.versions
