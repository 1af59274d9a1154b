local current = {}
for _, condition in ipairs((obj.status or {}).conditions or {}) do
  if condition.observedGeneration == obj.metadata.generation then
    current[condition.type] = condition
  end
end

if current.Ready == nil then
  return {status = "Progressing", message = "the operator has not seen this spec yet"}
end
if current.Ready.status ~= "True" then
  return {status = "Degraded", message = current.Ready.message}
end
-- One that selects no cluster is healthy, since its clusters may come in a later wave.
local serving = current.Serving or current.Ready
return {status = serving.reason == "Failing" and "Degraded" or "Healthy", message = serving.message}
