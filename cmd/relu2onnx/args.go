package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// asGroup makes cmd a command that only holds others. It refuses an unknown one in one
// line, and calls bare when it is given none.
func asGroup(cmd *cobra.Command, noun string, bare func(*cobra.Command) error) {
	cmd.Args = cobra.ArbitraryArgs
	cmd.SuggestionsMinimumDistance = 2
	// The flags of a misspelt command are unknown too, but the name is the better clue.
	cmd.SetFlagErrorFunc(func(failed *cobra.Command, err error) error {
		if args := failed.Flags().Args(); failed == cmd && len(args) > 0 {
			return unknownName(cmd, noun, args[0])
		}
		return fmt.Errorf("%w; see '%s --help'", err, failed.CommandPath())
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return bare(cmd)
		}
		return unknownName(cmd, noun, args[0])
	}
}

// refuseUnknownTopics corrects cobra's own commands, which answer a wrong name with success.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "completion":
			asGroup(cmd, "shell", (*cobra.Command).Help)
		case "help":
			cmd.Args = func(_ *cobra.Command, args []string) error {
				topic, rest, err := root.Find(args)
				if err == nil && len(rest) > 0 && topic.HasSubCommands() {
					return unknownName(topic, "help topic", rest[0])
				}
				return err
			}
		}
	}
}

func unknownName(group *cobra.Command, noun, name string) error {
	if near := group.SuggestionsFor(name); len(near) > 0 {
		return fmt.Errorf("unknown %s %q; did you mean %s?", noun, name, strings.Join(near, " or "))
	}
	return fmt.Errorf("unknown %s %q; use one of %s", noun, name, namesIn(group))
}

func namesIn(group *cobra.Command) string {
	var names []string
	for _, cmd := range group.Commands() {
		if cmd.IsAvailableCommand() {
			names = append(names, cmd.Name())
		}
	}
	return strings.Join(names, ", ")
}

// wantArgs accepts from least to most arguments, and otherwise shows the command's usage.
func wantArgs(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("an argument is missing; usage: %s", cmd.UseLine())
		case len(args) > most:
			return fmt.Errorf("unexpected argument %q; usage: %s", strings.TrimPrefix(args[most], shield), cmd.UseLine())
		}
		return nil
	}
}

// setArgs gives the commands their arguments, and has each refuse a flag that is given twice.
func setArgs(root *cobra.Command, args []string) {
	root.SetArgs(args)
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.DisableFlagParsing { // the shell is asking for completions
			return nil
		}
		return refuseRepeats(cmd.Flags(), args)
	}
}

// refuseRepeats names a flag whose second value would replace its first. Lists keep all their values.
func refuseRepeats(flags *pflag.FlagSet, args []string) error {
	again, seen := pflag.NewFlagSet("", pflag.ContinueOnError), map[string]bool{}
	again.AddFlagSet(flags)
	return again.ParseAll(args, func(flag *pflag.Flag, _ string) error {
		if _, isList := flag.Value.(pflag.SliceValue); seen[flag.Name] && !isList {
			return fmt.Errorf("--%s is given twice; give it once", flag.Name)
		}
		seen[flag.Name] = true
		return nil
	})
}

// completeONNX offers ONNX files to the shell.
var completeONNX = cobra.FixedCompletions([]string{"onnx"}, cobra.ShellCompDirectiveFilterFileExt)

const (
	// formulaWord in a command's Use says that its arguments are formulas.
	formulaWord = "FORMULA"
	// shield hides a leading minus from the flag parser. No real argument can hold it.
	shield = "\x00"
)

// protectFormulas shields the arguments, such as -x^2, that would be taken for flags.
// [formulaArg] reads them.
func protectFormulas(root *cobra.Command, args []string) []string {
	args = append([]string{}, args...) // cobra reads os.Args in place of nil
	cmd, _, err := root.Find(args)
	if err != nil || !strings.Contains(cmd.Use, formulaWord) {
		return args
	}
	cmd.InitDefaultHelpFlag()
	cmd.InheritedFlags() // merges them into cmd.Flags
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		switch flag, attached := flagIn(cmd.Flags(), args[i]); {
		case flag != nil && !attached && flag.NoOptDefVal == "":
			i++ // its value
		case flag == nil && strings.HasPrefix(args[i], "-") && !strings.HasPrefix(args[i], "--"):
			args[i] = shield + args[i]
		}
	}
	return args
}

// flagIn returns the known flag that arg names, if any, and whether arg holds its value too.
func flagIn(flags *pflag.FlagSet, arg string) (flag *pflag.Flag, attached bool) {
	if long, ok := strings.CutPrefix(arg, "--"); ok {
		name, _, attached := strings.Cut(long, "=")
		return flags.Lookup(name), attached
	}
	if len(arg) < 2 || arg[0] != '-' {
		return nil, false
	}
	flag, attached = flags.ShorthandLookup(arg[1:2]), len(arg) > 2
	if flag != nil && attached {
		// -hypot(x,1) and -omega*x are formulas, but -oout.onnx is -o.
		if _, err := formula.Parse(arg); err == nil || flag.NoOptDefVal != "" {
			return nil, false
		}
	}
	return flag, attached
}

// formulaArg parses an argument of a command whose Use holds [formulaWord].
func formulaArg(arg string) (*formula.Expr, error) {
	return formula.Parse(strings.TrimPrefix(arg, shield))
}
