module crossqueue-example

go 1.19
