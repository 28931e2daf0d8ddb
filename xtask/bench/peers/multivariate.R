# Prints the group of each row of a CSV file under the default search of Mclust(). The caller times the whole process.
suppressMessages(library(mclust))
set.seed(1)
cat(Mclust(read.csv(commandArgs(TRUE)[1]), verbose = FALSE)$classification)
