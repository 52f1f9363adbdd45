"""One eye from its photos: register, measure, count and group."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rbkeras import __version__
from rbkeras.core.results import EyeResult, EyeTumor, Measurements, PhotoResult
from rbkeras.core.source import Source
from rbkeras.grading.eye import grade_eye
from rbkeras.grading.measure import measure
from rbkeras.grading.neighbours import borrow, with_missed_tumor
from rbkeras.grading.photo import grade_photo
from rbkeras.grading.pooling import MAX_EXAM, Eye
from rbkeras.grading.scale import choose_scale
from rbkeras.io.files import short_digest
from rbkeras.io.output import OutputFolder, file_stem
from rbkeras.io.photos import write_image
from rbkeras.pipeline.analyzer import Analyzer
from rbkeras.pipeline.links import Links
from rbkeras.report.overlay import outline_montage
from rbkeras.vision.mosaic import Mosaic, build_mosaics, draw_montage, same_tumors

# A tumor is sized where it is whole, unless a part of it elsewhere is larger than measuring error explains.
_CUT_DISCOUNT = 0.75


def assemble_eye(
    eye: Eye, examined: Mapping[Source, PhotoResult], analyzer: Analyzer, folder: OutputFolder
) -> tuple[EyeResult, list[PhotoResult]]:
    sources = [source for source in eye.sources if examined[source].findings]
    usable = [examined[source] for source in sources]
    links = Links(usable, [folder.path] * len(usable), folder)
    findings, paths = links.findings, [source.name for source in sources]
    mosaics = build_mosaics(len(usable), links if len(usable) <= MAX_EXAM else lambda *_: None)

    own_scales = [
        choose_scale(found, source, analyzer.settings) for found, source in zip(findings, sources, strict=True)
    ]
    measured: dict[int, Measurements] = {}
    for mosaic in mosaics:
        for photo in mosaic.to_root:
            borrowed = borrow(photo, mosaic, findings, own_scales, paths)
            usable[photo] = replace(usable[photo], findings=with_missed_tumor(findings[photo], borrowed))
            scale = choose_scale(findings[photo], sources[photo], analyzer.settings, borrowed.scale)
            measured[photo] = measure(findings[photo], scale, eye.side, borrowed)
    graded = {paths[photo]: grade_photo(usable[photo], measured[photo], analyzer.tree) for photo in measured}
    photos = [graded.get(source.name, examined[source]) for source in eye.sources]

    tumors: list[EyeTumor] = []
    by_mosaic = [same_tumors(mosaic, findings) for mosaic in mosaics]
    for sightings in (sightings for listed in by_mosaic for sightings in listed):
        sizes = {(photo, index): measured[photo].tumors[index] for photo, index in sightings}
        best = max(sizes, key=lambda seen: sizes[seen].diameter_mm * (_CUT_DISCOUNT if sizes[seen].cut_by_field else 1))
        tumors.append(
            EyeTumor(paths[best[0]], tuple(dict.fromkeys(paths[photo] for photo, _ in sightings)), sizes[best])
        )
        for photo, index in sightings:  # a tumor seen whole in one photo leaves no doubt in another
            listed = list(measured[photo].tumors)
            listed[index] = replace(listed[index], cut_by_field=sizes[best].cut_by_field)
            measured[photo] = replace(measured[photo], tumors=tuple(listed))
    tumors.sort(key=lambda tumor: -tumor.size.diameter_mm)

    count = max(map(len, by_mosaic), default=0)
    result = grade_eye(
        eye, photos, [(paths[i], measured[i]) for i in sorted(measured)], tumors, count, bool(analyzer.tree)
    )
    if len(mosaics) > 1 and not result.count_is_lower_bound:
        note = f"The photos do not all register to each other: they fall into {len(mosaics)} sets."
        result = replace(result, notes=(*result.notes, note))
    largest = max(mosaics, key=lambda mosaic: len(mosaic.to_root), default=None)
    if largest and len(largest.to_root) > 1:
        result = replace(result, montage=_write_montage(eye, largest, links, usable, folder))
    return result, photos


def _write_montage(eye: Eye, mosaic: Mosaic, links: Links, photos: Sequence[PhotoResult], folder: OutputFolder) -> str:
    name = f"montages/{file_stem(eye.id)}.jpg"
    key = short_digest(__version__, name, [(photo.pixels, photo.findings) for photo in photos])
    if folder.recall(key) is None:
        picture, ways = draw_montage(mosaic, links.findings, links.view)
        outlines = [way(tumor.points) for photo, way in ways.items() for tumor in links.findings[photo].tumors]
        write_image(folder.path / name, outline_montage(picture, outlines))
        folder.remember(key, name, [name])
    return name
