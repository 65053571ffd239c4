"""What each section of the report shows. Its template has the same name, in `page/sections/`."""
