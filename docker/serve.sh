# Serves each NAME.json of the folder /models as the model NAME.
for file in /models/*.json; do
  [ ! -f "$file" ] || set -- "$@" --model "$(basename "$file" .json)=$file"
done
exec kgstore serve --host 0.0.0.0 "$@"
