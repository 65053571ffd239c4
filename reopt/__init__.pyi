from .detections import Detections as Detections
from .errors import InputError as InputError
from .errors import SettingError as SettingError
from .errors import UserError as UserError
from .images import Images as Images
from .labels import Labels as Labels
from .similarity import Similarity as Similarity
from .truth import Truth as Truth
