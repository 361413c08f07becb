#include <memory>

#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"

#include "client/commands/command.h"

namespace cleave {
namespace {

// What can follow a command: its subcommands and its options.
std::vector<std::string> WordsAfter(const CLI::App& command) {
  std::vector<std::string> words;
  for (const CLI::App* child : command.get_subcommands({})) words.push_back(child->get_name());
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_snames()) words.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) words.push_back("--" + name);
  }
  return words;
}

// Each command by its path, "" for the program's own, with the words that can follow it.
void CollectWords(const CLI::App& command, const std::string& path,
                  std::map<std::string, std::string>& found) {
  found[path] = absl::StrJoin(WordsAfter(command), " ");
  for (const CLI::App* child : command.get_subcommands({}))
    CollectWords(*child, path + "/" + child->get_name(), found);
}

std::string BashCompletion(const std::map<std::string, std::string>& commands) {
  std::string cases;
  std::vector<std::string> paths;
  for (const auto& [path, words] : commands) {
    absl::StrAppend(&cases, "    '", path, "') words='", words, "' ;;\n");
    if (!path.empty()) paths.push_back(path);
  }
  return absl::Substitute(R"(_cleave() {
  local command= words= i
  for ((i = 1; i < COMP_CWORD; i++)); do
    if [[ $${COMP_WORDS[i]} == -C ]]; then ((++i < COMP_CWORD)) || return 0; continue; fi
    case $$command/$${COMP_WORDS[i]} in $0) command=$$command/$${COMP_WORDS[i]} ;; esac
  done
  case $$command in
$1  esac
  # With nothing typed yet, a command's arguments are files, not options.
  [[ $$words == -* && $${COMP_WORDS[COMP_CWORD]} != -* ]] && return 0
  COMPREPLY=($$(compgen -W "$$words" -- "$${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _cleave cleave)",
                          absl::StrJoin(paths, "|"), cases);
}

std::string FishCompletion(const std::map<std::string, std::string>& commands) {
  std::vector<std::string> lines;
  for (const auto& [path, words] : commands) {
    const std::string condition =
        path.empty() ? "not __fish_seen_subcommand_from " + words.substr(0, words.find(" -"))
                     : "__fish_seen_subcommand_from " + path.substr(path.rfind('/') + 1);
    lines.push_back(absl::StrCat("complete -c cleave -n '", condition, "' -a '", words, "'"));
  }
  return absl::StrJoin(lines, "\n");
}

}  // namespace

Command CompletionCommand(CLI::App& parent, const Globals& globals) {
  const auto shell = std::make_shared<std::string>();
  CLI::App* app =
      parent.add_subcommand("completion", "Print a script that completes commands and options");
  app->add_option("SHELL", *shell, "The shell that will read it")
      ->check(CLI::IsMember({"bash", "zsh", "fish"}))
      ->required();
  return {app, [&parent, &globals, shell] {
            std::map<std::string, std::string> commands;
            CollectWords(parent, "", commands);
            std::string script =
                *shell == "fish" ? FishCompletion(commands) : BashCompletion(commands);
            if (*shell == "zsh")
              script.insert(0, "autoload -Uz compinit bashcompinit && compinit && bashcompinit\n");
            globals.Print(script, {{"script", script}});
            return absl::OkStatus();
          }};
}

}  // namespace cleave
