"""The model card that a run writes beside its model."""

from ..inference.manifest import Manifest
from .recipe import Recipe
from .validation import Validation


def model_card(manifest: Manifest, recipe: Recipe, validation: Validation, step: int) -> str:
    purpose = "wire masks and damage" if manifest.task == "wires" else "hazard boxes"
    modules = ("lp_msr", "dmwa") if manifest.task == "wires" else ("ainm", "ms_lfe", "aafm")
    used = [name.upper().replace("_", "-") for name in modules if getattr(manifest.architecture, name)]
    lines = [
        f"# Model card: {manifest.task}",
        "",
        f"Predicts {purpose} from one colour image of up to {manifest.size} pixels on its longer side.",
        f"Model format {manifest.format}, with {'an INT8' if manifest.int8 else 'a float32'} graph.",
        f"Modules: {', '.join(used) or 'none of the papers'}.",
        f"Trained for {step} steps of {recipe.batch} crops of {recipe.crop} pixels, from `{recipe.start_from}`.",
        "",
        "| Class | Threshold |",
        "|---|---|",
        *(f"| {name} | {threshold} |" for name, threshold in manifest.thresholds.items()),
        "",
        "These figures are from the `val` splits, which also chose the model and its thresholds:",
        "",
        "| Dataset and measure | Value |",
        "|---|---|",
        *(f"| {name} | {value:.3f} |" for name, value in validation.figures.items()),
        "",
        recipe.credits.strip(),
    ]
    return "\n".join(lines).strip() + "\n"
