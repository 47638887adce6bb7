package models

import "embed"

//go:generate go test ../cmd/relu2onnx -run TestGoldenModelsAreCurrent -count=1 -regenerate

// Files holds this folder, whose models match "*.onnx". The pattern is wider so that the
// command that writes them compiles without them.
//
//go:embed *
var Files embed.FS
