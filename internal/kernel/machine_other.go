//go:build !amd64 || purego

package kernel

func assembled[T Float]() []machine[T] { return nil }
