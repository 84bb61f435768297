// MiCE as published, as a file to pass as --config or to build on. It is `--method paper`.
{ method: 'paper' }
