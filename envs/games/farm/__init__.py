"""A fleet of specialised bots runs a farm, for one shared reward."""
