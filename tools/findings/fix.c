#include "tools/findings/fix.h"

#include "tools/findings/words.h"

bool variable_is(const struct variable *variable, const char *keyword)
{
    return variable && span_equals_any_case(span_trim(span_of(variable->value)), keyword);
}

bool variable_is_a_default(const struct variable *variable)
{
    static const char *const setters[] = {
        "*torchrun*", "*torch.distributed.*", "*raylet*", "*ray::*", "*/ray/*",
    };
    if (!variable->set_by || strcmp(variable->name, "OMP_NUM_THREADS") != 0)
        return false;
    for (size_t index = 0; index < ARRAY_LENGTH(setters); index++)
        if (span_matches(span_of(variable->set_by->command), span_of(setters[index])))
            return true;
    return false;
}

static bool has_setting(const struct finding *finding, const char *name)
{
    list_each (setting, &finding->fix.env)
        if (strcmp(setting->name, name) == 0)
            return true;
    return false;
}

void fix_setting(struct survey *survey, struct finding *finding, const char *name,
                 const char *value)
{
    if (!has_setting(finding, name))
        *list_add(&survey->diagnosis->arena, &finding->fix.env) =
            (struct fix_variable){name, value};
}

void fix_by_hand(struct survey *survey, struct finding *finding, const char *advice)
{
    finding->fix.text = words_join(survey, finding->fix.text, " and ", advice);
    finding->fix.manual = words_join(survey, finding->fix.manual, " and ", advice);
}

static const char *advice_to_edit(struct survey *survey, const struct variable *variable,
                                  const char *value)
{
    const char *place = variable->origin && variable->origin->python
                            ? words_at(survey, variable->origin)
                            : say(survey, " where %s sets it",
                                  variable->set_by_name ? variable->set_by_name : "the job");
    if (!value)
        return say(survey, "remove %s%s", variable->name, place);
    return say(survey, "change %s to %s%s", variable->name, value, place);
}

bool fix_variable(struct survey *survey, struct finding *finding, const struct process *process,
                  const char *name, const char *value)
{
    if (has_setting(finding, name))
        return true;
    const struct variable *variable = process_variable(process, name);
    if (variable && variable->set_by && !(value && variable_is_a_default(variable))) {
        fix_by_hand(survey, finding, advice_to_edit(survey, variable, value));
        return false;
    }
    const char *word = value ? say(survey, "%s=%s", name, value) : name;
    size_t count = finding->fix.env.count;
    /* One command can take several variables. */
    if (count > 0 && !finding->fix.manual && !finding->fix.env.items[count - 1].value == !value)
        finding->fix.text = words_join(survey, finding->fix.text, " ", word);
    else
        finding->fix.text = words_join(survey, finding->fix.text, " and ",
                                       say(survey, "%s %s", value ? "export" : "unset", word));
    fix_setting(survey, finding, name, value);
    return true;
}

void fix_by_shim(struct survey *survey, struct finding *finding, const char *name,
                 const char *value)
{
    if (finding->fix.manual || finding->fix.env.count == 0)
        fix_setting(survey, finding, name, value);
    const char *quote = strchr(value, ' ') ? "'" : "";
    const char *advice = say(survey, "set %s=%s%s%s", name, quote, value, quote);
    finding->fix.text = words_join(survey, finding->fix.text, ", or ", advice);
}

void fix_remark(struct survey *survey, struct finding *finding, const char *remark)
{
    finding->fix.text = words_join(survey, finding->fix.text, ". ", remark);
}
