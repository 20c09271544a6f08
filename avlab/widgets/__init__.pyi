from .controls import explore as explore
from .cropping import cropper as cropper
from .players import contour_player as contour_player, player as player
from .uploading import uploader as uploader
