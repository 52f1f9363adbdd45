// The note of one child's exam. `report/note.py` gives it all of its text.
#let note = json(bytes(sys.inputs.note))
#let grey = rgb("#555d66")
#let rule = 0.5pt + rgb("#b8c0c9")
#let quiet(body) = text(size: 7pt, fill: grey, body)
// Keeps a name in a right-to-left script from swapping places with the words beside it.
#let own(words) = "\u{2068}" + words + "\u{2069}"
#let notice(body) = block(
  width: 100%, inset: (x: 6pt, y: 4pt), spacing: 3pt, fill: rgb("#fdf5e3"), stroke: (left: 2pt + rgb("#e69f00")), body,
)
#let state = if note.signature == none [Unsigned] else if note.signature.number > 1 [
  Amended note, version #note.signature.number
] else [Signed]

#set document(title: "Retinoblastoma exam note")
#set text(font: "DejaVu Sans", size: 8.3pt, lang: "en")
#set par(leading: 0.55em, spacing: 0.75em)
#set page(
  paper: "a4",
  margin: (x: 15mm, top: 20mm, bottom: 20mm),
  header: context if here().page() > 1 {
    grid(columns: (1fr, auto), [*#own(note.child)* · #own(note.exam)], state)
  },
  footer: context quiet(grid(
    columns: (1fr, auto),
    gutter: 10pt,
    [For research use; no treatment advice. A group from photos is a lower bound. Coats disease and other look-alikes
      are not ruled out. #note.made.],
    [Page #counter(page).display("1 of 1", both: true)],
  )),
)
#show heading: set text(size: 10.5pt)
#show heading: set block(above: 12pt, below: 6pt)

#grid(
  columns: (1fr, auto),
  gutter: 12pt,
  [
    #text(fill: grey)[Retinoblastoma exam note]

    #text(size: 15pt, weight: "bold", own(note.child))

    #text(size: 10.5pt)[Exam: #own(note.exam)]
  ],
  box(inset: 6pt, stroke: 0.8pt, radius: 2pt, strong(state)),
)
#if note.drawn { notice[*Drawn photos.* The program drew these itself. They show no patient.] }
#for warning in note.model_warnings { notice(warning) }
#if note.fonts_missing {
  notice[This computer has no font for some letters, so each is given by its number. Install the Noto fonts.]
}

#let tumor-table(tumors) = {
  let titles = (
    name: [Tumor], diameter: [Diameter, mm], area: [Area, mm²], to_disc: [To disc, mm], to_fovea: [To fovea, mm],
    thickness: [Thickness, mm], regression: [Regression type],
  )
  set text(size: 7.6pt)
  table(
    columns: (auto, 1fr, 1.15fr, 1fr, 1fr, auto, auto),
    stroke: none,
    inset: (x: 3pt, y: 3.5pt),
    table.header(..titles.values().map(quiet)),
    ..tumors.map(row => (
      table.hline(stroke: rule),
      titles.keys().map(key => if row.at(key) == "" [–] else { row.at(key) }),
      if row.remark == "" { () } else { ([], table.cell(colspan: 6, inset: (top: 0pt), quiet(row.remark))) },
    )).flatten(),
    table.hline(stroke: rule),
  )
}

#let picture(shown) = [#image(bytes(shown.svg), format: "svg", width: 100%) #v(-4pt) #quiet(shown.caption)]

#let chart(eye) = [
  #image(bytes(eye.chart), format: "svg", width: 100%) #v(-4pt)
  #quiet[Around the fovea. Grey: in no photo. #if eye.off_chart != "" [Not placed: #eye.off_chart.]]
]

#for eye in note.eyes {
  let pictures = eye.pictures.map(picture)
  if eye.chart != none { pictures.insert(calc.min(2, pictures.len()), chart(eye)) }
  pictures = pictures.map(body => block(breakable: false, body))
  block(breakable: false, above: 10pt, {
    line(length: 100%, stroke: 1pt)
    grid(
      columns: (auto, 1fr, auto),
      gutter: 14pt,
      align: bottom,
      text(size: 11pt, weight: "bold", eye.title),
      [#text(size: 11pt, weight: "bold", eye.verdict) #quiet(eye.scheme)],
      strong(upper(eye.triage)),
    )
    par(eye.rule)
    grid(columns: (1fr,) * 3, gutter: 4pt, ..pictures.slice(0, calc.min(3, pictures.len())))
  })
  if pictures.len() > 3 { grid(columns: (1fr,) * 3, gutter: 4pt, ..pictures.slice(3)) }
  if eye.tumors.len() > 0 { tumor-table(eye.tumors) }
  grid(
    columns: (31mm, 1fr),
    row-gutter: 4.5pt,
    ..eye.facts.map(((title, words)) => (text(fill: grey, title), own(words))).flatten(),
  )
  for warning in eye.warnings { notice(warning) }
}
#for title in note.missing {
  line(length: 100%, stroke: 1pt)
  [#text(size: 11pt, weight: "bold", title) #h(14pt) No photos, so not assessed.]
}

#line(length: 100%, stroke: 1pt)
#quiet[
  In brackets: the likely range. ≥: the tumor runs out of the photo. ?, or dotted: doubtful. DD: disc diameters. Outlines: blue, tumor;
  dashed green, scar; orange, other lesion; red, blood; pink, seeds; white, optic disc; yellow cross, fovea.
]

#if note.treatments.len() > 0 [
  = Treatments
  #list(..note.treatments)
]

#block(breakable: false, above: 12pt)[
  = Signature
  #if note.signature == none [
    This note is not signed.
  ] else [
    Signed by *#own(note.signature.name)* on #note.signature.time.
    #if note.signature.reason != "" [Amended because: #own(note.signature.reason)]
  ]

  #for earlier in note.earlier [
    It amends version #earlier.number, signed by #own(earlier.name) on #earlier.time, which is kept. \
  ]
]

= Text to paste
#block(width: 100%, inset: 6pt, stroke: rule, text(size: 7.6pt, note.text.split("\n").map(par).join()))
