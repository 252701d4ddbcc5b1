"""XMP, in which photo editors keep ratings, captions and rights. It is passed around as the bytes of its XML."""

import re
from xml.etree import ElementTree

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_CAPTIONS_AND_RIGHTS = ("{http://purl.org/dc/elements/1.1/}", "{http://ns.adobe.com/xap/1.0/rights/}")
_RATINGS_AND_DATES = {f"{{http://ns.adobe.com/xap/1.0/}}{name}" for name in ("Rating", "Label", "CreateDate")}


def has_location(xmp: bytes | None) -> bool:
    return bool(re.search(rb"Latitude\s*[=>]", xmp or b""))


def without_turn(xmp: bytes | None) -> bytes | None:
    return xmp and re.sub(rb"""(tiff:Orientation(?:=["']|>))\d""", rb"\g<1>1", xmp)


def harmless_part(xmp: bytes | None) -> bytes | None:
    """Keeps captions, keywords, rights, ratings and dates. Any other field could hold a place or a serial number."""

    def is_harmless(name: str) -> bool:
        return name.startswith(_CAPTIONS_AND_RIGHTS) or name in _RATINGS_AND_DATES

    try:
        statements = next(ElementTree.fromstring((xmp or b"").rstrip(b"\0")).iter(f"{_RDF}RDF"))
    except (ElementTree.ParseError, StopIteration, ValueError):
        return None
    packet = ElementTree.Element("{adobe:ns:meta/}xmpmeta")
    kept = ElementTree.SubElement(ElementTree.SubElement(packet, f"{_RDF}RDF"), f"{_RDF}Description")
    for description in statements:
        kept.attrib.update({name: value for name, value in description.items() if is_harmless(name)})
        kept.extend([field for field in description if is_harmless(field.tag)])
    if not (kept.attrib or len(kept)):
        return None
    kept.set(f"{_RDF}about", "")
    return (
        ElementTree.tostring(packet, "utf-8", xml_declaration=False).replace(b"ns0:", b"x:").replace(b":ns0=", b":x=")
    )
