{{clear_saved}}
RETURN cleared
