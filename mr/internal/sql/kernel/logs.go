package kernel

var logFunctions = []Function{}
