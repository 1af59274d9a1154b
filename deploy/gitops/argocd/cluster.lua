local status = obj.status or {}
if status.observedGeneration ~= obj.metadata.generation then
  return {status = "Progressing", message = "the operator has not seen this spec yet"}
end

local holds = {}
local messages = {}
for _, condition in ipairs(status.conditions or {}) do
  holds[condition.type] = condition.status == "True"
  messages[condition.type] = condition.message
end

-- A pause is also a reason for Stalled, so it is judged first. It must not hide an outage.
if obj.spec.paused then
  if holds.Initialized and not holds.Available and not holds.Ready then
    return {status = "Degraded", message = messages.Available}
  end
  return {status = "Suspended", message = "spec.paused is true"}
end
if holds.Stalled then
  return {status = "Degraded", message = messages.Stalled}
end
-- A gate may hold a defragmentation for days, and the cluster is what Git asks for all the same.
if holds.Ready then
  return {status = "Healthy", message = messages.Ready}
end
if holds.Held then
  return {status = "Suspended", message = messages.Held}
end
return {status = "Progressing", message = messages.Ready}
