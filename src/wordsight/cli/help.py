"""Each command's help, with its options in groups and the common ones first."""

from typing import Any

from typer.core import TyperCommand

from wordsight.settings import Settings

COMMON, OTHER = "Options", "Other settings"
# In the order in which they are shown. A command's own options come before the common ones.
GROUPS = {
    COMMON: "examples effort min_confidence limit outputs output json as_json explain overwrite "
    "dry_run config help",
    "Tables": "column image_root sheet encoding",
    "Models": "matcher vision llm second_llm embedder",
    "Words for an image": "descriptions observe object_detector face_detector type_tagger "
    "indoor_tagger outdoor_tagger expression_tagger",
    "Answering": "method decode template shots select calibrate shortlist ensemble date_order seed",
    "Servers": "base_url concurrency timeout context_tokens max_requests max_tokens",
    "Hardware": "device precision ray workers",
    "Rewriting questions": "rewrites rq_phrases rq_depth rq_alpha rq_beta rq_rho rq_parser "
    "rq_fluency rq_filters rq_without",
    "Guided captions": "guided_size guided_captions guided_blip question_writer",
    OTHER: "",
}
_OPEN_QUESTIONS = {"Rewriting questions", "Guided captions"}
_ANSWERS = {"Answering", "examples", "effort", "min_confidence", "llm", "second_llm", "embedder"}
_CLUSTER = {"ray", "workers"}
# Groups and options that a command has no use for. It accepts them, so that all can share a config.
UNUSED = {
    "describe": _OPEN_QUESTIONS | _ANSWERS,
    "classify": _OPEN_QUESTIONS,
    "find": _OPEN_QUESTIONS | _ANSWERS | _CLUSTER | {"Words for an image", "Servers", "vision"},
    "serve": _CLUSTER,
}
_GROUP_OF = {name: group for group, names in GROUPS.items() for name in names.split()}
_RANK = {name: rank for rank, name in enumerate(_GROUP_OF)}


class GroupedHelp(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        unused = UNUSED.get(self.name or "", set())
        sections: dict[str, list[tuple[str, str]]] = {name: [] for name in ("Arguments", *GROUPS)}
        for parameter in sorted(self.get_params(ctx), key=lambda p: _RANK.get(p.name or "", -1)):
            name = parameter.name or ""
            group = _GROUP_OF.get(name, OTHER if name in Settings.model_fields else COMMON)
            if parameter.param_type_name == "argument":
                group = "Arguments"
            if unused.isdisjoint({name, group}) and (record := parameter.get_help_record(ctx)):
                sections[group].append(record)
        if len(sections["Tables"]) == 1:  # --image-root alone is about results, not a table
            sections[COMMON][-1:-1] = sections.pop("Tables")
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)
