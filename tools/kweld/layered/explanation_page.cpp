#include "tools/kweld/layered/explanation.h"
#include "tools/kweld/wording.h"

#include <algorithm>

namespace kweld::cli {
namespace {

constexpr const char *page_head = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>kweld explain</title>
<style>
:root { color-scheme: light dark; --fused: #2f7ed8; --saved: #1a9850; --grey: #8a8f98; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem;
       overflow-wrap: anywhere; }
h1 { font-size: 1.3rem; } h2 { font-size: 1.1rem; }
code, h1, svg text { font-family: ui-monospace, monospace; }
details { border-top: 1px solid var(--grey); padding: .6rem 0; }
summary { cursor: pointer; font-weight: 600; }
.obstacle p { margin: 0 0 .6rem; }
figure { margin: 1rem 0; overflow-x: auto; }
svg text { font-size: 12px; fill: currentColor; }
.step { fill: var(--grey); fill-opacity: .12; stroke: var(--grey); }
.step.fused { fill: var(--fused); stroke: var(--fused); }
.edge { stroke: var(--grey); stroke-opacity: .5; }
.buffer { color: CanvasText; stroke: currentColor; fill: currentColor; stroke-width: 2; }
.buffer text { stroke: none; font-size: 10px; text-anchor: middle; }
.buffer.internalized { color: var(--saved); }
.buffer.internalized line { stroke-dasharray: 3 3; }
.buffer.internalized circle { fill: Canvas; }
.buffer:hover { color: #e6550d; }
</style>
)";

constexpr const char *page_legend =
    "<p>Each row is a launch, and a blue box is one fused kernel. Each column is a buffer, with a "
    "dot for each launch that uses it. A green, dashed buffer is internalized: it is never stored.";

std::string escaped(const std::string &text) {
  std::string safe;
  for (const char letter : text)
    if (std::string_view("&<>\"'").find(letter) == std::string_view::npos)
      safe += letter;
    else
      safe += "&#" + std::to_string(letter) + ";";
  return safe;
}

using Measures = std::initializer_list<std::pair<const char *, std::size_t>>;

/// `content` is markup.
std::string element(const std::string &name, const std::string &classes, Measures measures,
                    const std::string &content = "") {
  std::string markup = "<" + name + (classes.empty() ? "" : " class=\"" + classes + "\"");
  for (const auto &[measure, value] : measures)
    markup += std::string(" ") + measure + "=\"" + std::to_string(value) + "\"";
  return markup + ">" + content + "</" + name + ">\n";
}

std::string with_text(const std::string &name, const std::string &text) {
  return element(name, "", {}, escaped(text));
}

std::string bullets(const std::vector<std::string> &items, const std::string &start = "") {
  std::string markup;
  for (const std::string &item : items)
    markup += with_text("li", start + item);
  return markup;
}

std::string headed_list(const std::string &heading, const std::vector<std::string> &items) {
  return items.empty() ? "" : with_text("h2", heading) + element("ul", "", {}, bullets(items));
}

std::string ranked_list(const std::vector<Obstacle> &obstacles) {
  std::string items;
  for (const auto &[headline, places, remedy] : obstacles)
    items += element("li", "obstacle", {},
                     with_text("b", headline) + element("ul", "", {}, bullets(places)) +
                         with_text("p", "Remedy: " + remedy));
  return items.empty() ? "" : with_text("h2", obstacles_heading) + element("ol", "", {}, items);
}

/// Launches run down the picture in the order of their steps, and buffers across it.
class Graph {
public:
  explicit Graph(const ExplainedSequence &sequence)
      : sequence_(sequence), facts_(sequence.facts), rows_(facts_.launches.size()) {
    for (const std::string &label : sequence.labels)
      label_width_ = std::max(label_width_, 2 * padding + letter_width * label.size());
  }

  std::string draw() {
    std::string markup;
    for (const record::ReportedStep &step : facts_.steps)
      markup += draw_step(step);
    for (std::uint32_t buffer = 0; buffer < facts_.buffers.size(); ++buffer)
      markup += draw_buffer(buffer);
    return element("svg", "", {{"width", column(facts_.buffers.size())}, {"height", bottom_}},
                   markup);
  }

private:
  static constexpr std::size_t padding = 8;
  static constexpr std::size_t letter_width = 8;
  static constexpr std::size_t row_height = 20;
  static constexpr std::size_t column_width = 26;

  [[nodiscard]] std::size_t column(std::size_t buffer) const {
    return label_width_ + column_width * (buffer + 1);
  }

  std::string draw_step(const record::ReportedStep &step) {
    std::string markup = element("rect", step.fused ? "step fused" : "step",
                                 {{"x", 1},
                                  {"y", bottom_},
                                  {"width", label_width_},
                                  {"height", row_height * step.launches.size()},
                                  {"rx", 4}});
    for (const std::uint32_t launch : step.launches) {
      const record::ReportedLaunch &facts = facts_.launches[launch];
      const std::size_t y = rows_[launch] = bottom_ + row_height / 2;
      markup += element("text", "kernel", {{"x", padding}, {"y", y + 4}},
                        escaped(sequence_.labels[launch]) +
                            with_text("title", counted(facts.work_items, "work-item")));
      if (!facts.buffers.empty())
        markup += element("line", "edge",
                          {{"x1", label_width_},
                           {"y1", y},
                           {"x2", column(std::ranges::max(facts.buffers))},
                           {"y2", y}});
      bottom_ += row_height;
    }
    bottom_ += padding;
    return markup;
  }

  [[nodiscard]] bool is_internalized(std::uint32_t buffer) const {
    const auto lists_it = [&](const auto &buffers) {
      return std::ranges::count(buffers, buffer) > 0;
    };
    return std::ranges::any_of(facts_.steps, lists_it, &record::ReportedStep::internalized) &&
           std::ranges::none_of(facts_.steps, lists_it, &record::ReportedStep::written);
  }

  [[nodiscard]] std::string draw_buffer(std::uint32_t buffer) const {
    const std::size_t x = column(buffer);
    std::size_t first = bottom_;
    std::size_t last = 0;
    std::string dots;
    for (std::size_t launch = 0; launch < rows_.size(); ++launch)
      if (std::ranges::count(facts_.launches[launch].buffers, buffer) > 0) {
        first = std::min(first, rows_[launch]);
        last = std::max(last, rows_[launch]);
        dots += element("circle", "", {{"cx", x}, {"cy", rows_[launch]}, {"r", 4}});
      }
    const auto &[bytes, released] = facts_.buffers[buffer];
    return element(
        "g", is_internalized(buffer) ? "buffer internalized" : "buffer", {},
        with_text("title", buffer_name(buffer) + ": " + bytes_in_words(bytes) +
                               (released ? ", released" : ", kept by the program")) +
            element("text", "", {{"x", x}, {"y", row_height - padding}}, buffer_name(buffer)) +
            element("line", "", {{"x1", x}, {"y1", first}, {"x2", x}, {"y2", last}}) + dots);
  }

  const ExplainedSequence &sequence_;
  const record::ReportedSequence &facts_;
  std::vector<std::size_t> rows_;
  std::size_t label_width_ = 0;
  std::size_t bottom_ = row_height;
};

std::string section_for(const ExplainedSequence &sequence, std::size_t rank) {
  constexpr std::size_t opened = 3;
  return (rank <= opened ? "<details open>" : "<details>") +
         with_text("summary", "Sequence " + std::to_string(rank) + ": " + sequence.headline) +
         element("figure", "", {}, Graph(sequence).draw()) +
         element("ul", "", {}, bullets(sequence.steps) + bullets(sequence.cuts, "cut: ")) +
         "</details>\n";
}

} // namespace

std::string to_html(const Explanation &explanation) {
  std::string page = page_head + with_text("h1", explanation.program) +
                     with_text("p", explanation.summary) + ranked_list(explanation.obstacles) +
                     with_text("h2", "Sequences") + page_legend;
  for (std::size_t i = 0; i < explanation.sequences.size(); ++i)
    page += section_for(explanation.sequences[i], i + 1);
  page += headed_list("Outside these sequences", explanation.remarks);
  page += headed_list("Matrix products", explanation.matrix_products);
  std::string kernels;
  for (const KernelNote &note : explanation.kernels)
    kernels += with_text("dt", note.label) + element("dd", "", {}, with_text("code", note.detail));
  if (!kernels.empty())
    page += with_text("h2", "Kernels") + element("dl", "", {}, kernels);
  return page + "</html>\n";
}

} // namespace kweld::cli
