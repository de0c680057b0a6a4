"""The one table of the kinds of detector."""

from bovw.detection.parts.settings import PARTS
from bovw.detection.templates.settings import TEMPLATES
from bovw.detection.yolo.settings import YOLO

METHODS = {method.name: method for method in (TEMPLATES, PARTS, YOLO)}
#: Also the method of an archive that names none.
DEFAULT = TEMPLATES
