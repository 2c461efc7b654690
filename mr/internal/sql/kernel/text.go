package kernel

var textFunctions = []Function{}
