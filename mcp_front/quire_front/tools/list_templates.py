import asyncio

import msgspec

from quire_front.tool import Arguments, Call, Reply, Tool, json_success
from quire_model.presets import TAG_TEMPLATES, TagTemplate


class ListTemplates(Arguments, kw_only=True):
    category: str = ""


async def run(call: Call, arguments: ListTemplates) -> Reply:
    def matches(*texts: str | None) -> bool:
        return any(arguments.category.strip().lower() in (text or "").lower() for text in texts)

    summaries = await asyncio.to_thread(call.services.project.blueprints.summaries)
    templates = [
        _described(template)
        for template in TAG_TEMPLATES
        if matches(template.name, template.preset, template.tag, *template.further_tags)
    ]
    blueprints = [
        msgspec.to_builtins(summary)
        | {"kind": "blueprint", "usage": f'create-doc with blueprint: "{summary.name}"'}
        for summary in summaries
        if matches(summary.name, summary.style_preset)
    ]
    return json_success(
        templates=templates,
        blueprints=blueprints,
        totalTemplates=len(templates),
        totalBlueprints=len(blueprints),
        filter=arguments.category or None,
        message=f"Templates: {len(templates)}. Blueprints: {len(blueprints)}.",
    )


def _described(template: TagTemplate) -> dict[str, str]:
    return {
        "tag": template.tag,
        "name": template.name,
        "description": template.description,
        "stylePreset": template.preset,
        "recommendedFor": ", ".join(template.further_tags),
        "kind": "static-template",
        "usage": f'create-doc with tags: ["{template.tag}"]',
    }


TOOL = Tool(
    name="list-templates",
    title="List templates and blueprints",
    description=(
        "List the style templates (chosen by `tags`) and blueprints that create-doc can use."
    ),
    arguments=ListTemplates,
    run=run,
)
